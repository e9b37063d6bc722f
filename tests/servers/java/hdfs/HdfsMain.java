import java.io.File;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DFSTestUtil;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;
import org.apache.hadoop.hdfs.protocol.Block;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNodeAdapter;
import org.apache.hadoop.security.token.delegation.AbstractDelegationTokenSecretManager;

/** A NameNode for each argument, which is "RPC port:web port", and as many DataNodes as `data.nodes` says. */
public final class HdfsMain {
    private static FSDataOutputStream held;

    public static void main(String[] nameNodes) throws Exception {
        Loopback.confine();
        Configuration conf = new HdfsConfiguration();
        File data = new File("data").getAbsoluteFile();
        boolean fresh = !data.exists();
        if (nameNodes.length > 1) {  // Left to manage this folder, the cluster would empty it at each start.
            conf.set("dfs.namenode.shared.edits.dir", new File(data, "shared-edits").toURI().toString());
        }
        MiniDFSCluster cluster = new MiniDFSCluster.Builder(conf, data)
            .nnTopology(topology(nameNodes))
            .numDataNodes(Integer.getInteger("data.nodes"))
            .format(fresh)
            .manageNameDfsSharedDirs(false)
            .checkDataNodeHostConfig(true)
            .build();
        if (nameNodes.length > 1) {
            cluster.transitionToActive(0);
        }
        cluster.waitActive();
        while (cluster.getNameNode(0).isInSafeMode()) {
            Thread.sleep(50);
        }
        if (fresh) {
            cluster.getFileSystem(0).setPermission(new Path("/"), new FsPermission((short) 0777));
        }
        Requests.serveInBackground((verb, argument) -> {
            switch (verb) {
                case "activate" -> cluster.transitionToActive(Integer.parseInt(argument));
                case "stand-by" -> cluster.transitionToStandby(Integer.parseInt(argument));
                case "observe" -> cluster.transitionToObserver(Integer.parseInt(argument));
                case "hold-open" -> holdOpen(cluster, new Path(argument));
                case "close-held" -> held.close();
                case "fill" -> fill(cluster, argument.split(" ", 2));
                case "lose-block" -> loseBlock(cluster, new Path(argument));
                case "stop-data-node" -> cluster.getDataNodes().get(Integer.parseInt(argument)).shutdown();
                case "restart-data-nodes" -> restartDataNodes(cluster);
                case "count-tokens" -> Files.writeString(new File("tokens").toPath(), "" + tokens(cluster).size());
                case "forget-tokens" -> tokens(cluster).clear();
                default -> throw new IllegalArgumentException(verb);
            }
        });
        Files.createFile(new File("ready").toPath());
        Thread.currentThread().join();
    }

    private static void holdOpen(MiniDFSCluster cluster, Path path) throws Exception {
        held = cluster.getFileSystem(0).create(path);
        held.write(Files.readAllBytes(new File("content").toPath()));
        held.hflush();
    }

    private static void fill(MiniDFSCluster cluster, String[] countAndFolder) throws Exception {
        for (int i = Integer.parseInt(countAndFolder[0]); i > 0; i--) {
            String path = String.format("%s/%0200d", countAndFolder[1], i);
            cluster.getNameNodeRpc(0).mkdirs(path, FsPermission.getDirDefault(), false);
        }
    }

    /** As when a disk fails, and the DataNodes have reported it. */
    private static void loseBlock(MiniDFSCluster cluster, Path path) throws Exception {
        ExtendedBlock block = DFSTestUtil.getFirstBlock(cluster.getFileSystem(0), path);
        for (DataNode node : cluster.getDataNodes()) {
            node.getFSDataset().invalidate(block.getBlockPoolId(), new Block[] {block.getLocalBlock()});
        }
        while (cluster.getFileSystem(0).getFileBlockLocations(path, 0, 1)[0].getHosts().length > 0) {
            cluster.triggerBlockReports();
        }
    }

    private static void restartDataNodes(MiniDFSCluster cluster) throws Exception {
        cluster.restartDataNodes(true);
        cluster.waitActive();
        cluster.triggerBlockReports();
    }

    private static Map<?, ?> tokens(MiniDFSCluster cluster) throws ReflectiveOperationException {
        Field tokens = AbstractDelegationTokenSecretManager.class.getDeclaredField("currentTokens");
        tokens.setAccessible(true);
        return (Map<?, ?>) tokens.get(NameNodeAdapter.getDtSecretManager(cluster.getNamesystem(0)));
    }

    private static MiniDFSNNTopology topology(String[] nameNodes) {
        boolean ha = nameNodes.length > 1;
        MiniDFSNNTopology.NSConf service = new MiniDFSNNTopology.NSConf(ha ? "test" : null);
        for (int i = 0; i < nameNodes.length; i++) {
            String[] ports = nameNodes[i].split(":");
            service.addNN(new MiniDFSNNTopology.NNConf(ha ? "nn" + i : null)
                .setIpcPort(Integer.parseInt(ports[0]))
                .setHttpPort(Integer.parseInt(ports[1])));
        }
        return new MiniDFSNNTopology().addNameservice(service);
    }
}
