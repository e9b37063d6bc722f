import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;

/** The server's side of JavaServer.request(): a file `request` is answered with a file `reply`. */
final class Requests {
    interface Handler {
        void handle(String verb, String argument) throws Exception;
    }

    private Requests() {}

    static void serveInBackground(Handler handler) {
        Thread thread = new Thread(() -> serve(handler), "requests");
        thread.setDaemon(true);
        thread.start();
    }

    private static void serve(Handler handler) {
        Path request = Paths.get("request");
        try {
            while (true) {
                while (!Files.exists(request)) {
                    Thread.sleep(50);
                }
                String[] words = new String(Files.readAllBytes(request), UTF_8).split(" ", 2);
                Files.delete(request);
                byte[] reply = answer(handler, words[0], words[1]).getBytes(UTF_8);
                Files.move(Files.write(Paths.get("reply.new"), reply), Paths.get("reply"));
            }
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private static String answer(Handler handler, String verb, String argument) {
        try {
            handler.handle(verb, argument);
            return "";
        } catch (Exception e) {
            e.printStackTrace();
            return e.toString();
        }
    }
}
