# shellcheck shell=bash disable=SC2034
# Sourced by the scripts that set up a Debian or Ubuntu machine by themselves.

# Enough for the program, and for the plugins that need no server's library.
build_packages=(gcc libc6-dev make cmake pkg-config libuv1-dev libyaml-dev libyajl-dev libpcre2-dev
    libsqlite3-dev zlib1g-dev libmicrohttpd-dev libtalloc-dev uthash-dev nettle-dev libunistring-dev)
plugin_packages=(libpq-dev unixodbc-dev libcurl4-openssl-dev libexpat1-dev libsasl2-dev libssl-dev
    libkrb5-dev librdkafka-dev postgresql-server-dev-all)
test_packages=(libcmocka-dev python3 python3-pytest python3-pytest-xdist python3-psycopg2 python3-yaml postgresql pgbouncer
    sqlite3 unixodbc prometheus iproute2 util-linux libfaketime)

install_missing() {
    local package missing=() as_root=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu. Going on; the equivalents of these are needed: ${missing[*]}" >&2
        return 0
    fi
    echo "Installing ${missing[*]}" >&2
    ((EUID == 0)) || as_root=(sudo)
    # One source that cannot be reached should not keep us from the others.
    "${as_root[@]}" apt-get -q update >&2 || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -q -y -o DPkg::Lock::Timeout=300 --no-install-recommends install "${missing[@]}" >&2
}

# Prints the path of a Python that has Debian's modules, and those of a requirements file.
python_with() {
    local home
    home=${XDG_CACHE_HOME:-$HOME/.cache}/hcatsync-tests/python-$(sha256sum <"$1" | cut -c 1-12)
    if [[ ! -e $home/complete ]]; then
        install_missing python3-venv
        /usr/bin/python3 -m venv --clear --system-site-packages "$home" >&2 &&
            "$home/bin/pip" install -q -r "$1" >&2 && touch "$home/complete" || return
    fi
    echo "$home/bin/python"
}
