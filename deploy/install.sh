#!/bin/sh
# Installs or upgrades the service on Raspberry Pi OS, Debian or Ubuntu. Safe to run again.
set -eu
umask 022

SOURCE=$(cd "$(dirname "$0")/.." && pwd)
PREFIX=/opt/edge-capture
CONFIG=/etc/edge-capture/config.toml
DATA=/var/lib/edge-capture
UNIT=/etc/systemd/system/edge-capture.service
RULES=/etc/udev/rules.d/60-edge-capture.rules
USBFS=/etc/tmpfiles.d/edge-capture-usbfs.conf
COMMANDS="edge-capture edge-survey edge-calibrate"

usage() {
    cat <<EOF
Usage: sudo $0 [OPTIONS]

  --camera NAME     install what this camera needs, and name it in a new config
  --python PATH     the interpreter to use (default: the last one used, else /usr/bin/python3)
  --pyspin WHEEL    the PySpin wheel from the Spinnaker SDK, which must match that interpreter
  --operator USER   let this user take spot checks and read the log (default: whoever ran sudo)
  --uninstall       remove the program, but keep $CONFIG and $DATA
EOF
}

fail() { echo "Error: $1" >&2; exit "${2:-1}"; }
pip_install() { "$venv/bin/pip" install --quiet --disable-pip-version-check --only-binary :all: "$@"; }
systemd_is_running() { [ -d /run/systemd/system ]; }

install_packages() {
    apt-get update -qq
    set -- python3-venv
    case $camera in
        aravis) set -- "$@" gir1.2-aravis-0.8 python3-gi ;;
        picamera) set -- "$@" python3-picamera2 ;;
    esac
    # PyPI has no lgpio wheel for every Python, so take the system's where there is one.
    if apt-cache show python3-lgpio >/dev/null 2>&1; then set -- "$@" python3-lgpio; fi
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

add_user() {
    for group in edge-capture gpio; do groupadd --system --force $group; done
    id edge-capture >/dev/null 2>&1 ||
        useradd --system --gid edge-capture --home-dir $DATA --shell /usr/sbin/nologin edge-capture
    for user in edge-capture $operator; do
        for group in edge-capture video gpio dialout flirimaging; do
            if getent group $group >/dev/null; then usermod --append --groups $group "$user"; fi
        done
    done
    install -d -o edge-capture -g edge-capture -m 2770 $DATA
}

# Each version gets an environment of its own, so a failed upgrade leaves the old one working.
build_environment() {
    mkdir -p $PREFIX/wheels
    if [ -n "$pyspin" ]; then
        rm -rf $PREFIX/wheels.new && mkdir $PREFIX/wheels.new && cp "$pyspin" $PREFIX/wheels.new/
        wheels=$PREFIX/wheels.new
    else
        wheels=$PREFIX/wheels
    fi
    venv=$(mktemp -d $PREFIX/venv.XXXXXX)
    trap 'rm -rf "$venv" $PREFIX/wheels.new' EXIT
    chmod 755 "$venv"
    "$python" -m venv --system-site-packages "$venv"  # picamera2, Aravis and lgpio come from apt

    set -- "${SOURCE}[gpio,mavlink]"
    for wheel in "$wheels"/*.whl; do
        if [ -f "$wheel" ]; then set -- "$@" "$wheel"; fi
    done
    # picamera2 is compiled against the system's NumPy, so that one must stay.
    if numpy=$("$python" -c 'import picamera2, numpy; print(numpy.__version__)' 2>/dev/null); then
        set -- "$@" "numpy==$numpy"
    fi
    pip_install "$@"
    "$venv/bin/python" -I -c 'import edge.pipeline'
    pip_install 'lgpio>=0.2.2' ||
        echo "No lgpio for this Python: lights and the GPIO trigger need it, or another gpio.pin_factory." >&2
    trap - EXIT
    if [ -n "$pyspin" ]; then rm -rf $PREFIX/wheels && mv $PREFIX/wheels.new $PREFIX/wheels; fi
}

switch_to_environment() {
    if systemd_is_running && [ -f $UNIT ]; then systemctl stop edge-capture; fi
    ln -sfn "$venv" $PREFIX/current
    echo "$python" >$PREFIX/python
    for name in $COMMANDS; do ln -sf "$PREFIX/current/bin/$name" "/usr/local/bin/$name"; done
    find $PREFIX -maxdepth 1 -name 'venv.*' ! -path "$venv" -exec rm -rf {} +
}

install_files() {
    install -D -m 644 "$SOURCE/systemd/edge-capture.service" $UNIT
    install -D -m 644 "$SOURCE/deploy/60-edge-capture.rules" $RULES
    install -D -m 644 "$SOURCE/deploy/usbfs.conf" $USBFS
    if [ ! -e $CONFIG ]; then
        install -D -m 644 "$SOURCE/deploy/config.toml" $CONFIG
        if [ -n "$camera" ]; then sed -i "s/^#name = .*/name = \"$camera\"/" $CONFIG; fi
    fi
}

start_service() {
    if command -v systemctl >/dev/null; then systemctl --quiet enable edge-capture; fi
    if systemd_is_running; then
        { udevadm control --reload && udevadm trigger; } || echo "Reboot to apply the udev rules." >&2
        systemd-tmpfiles --create $USBFS || echo "Could not raise the USB memory limit." >&2
        systemctl daemon-reload
        systemctl restart --no-block edge-capture
    fi
    echo "Installed. Edit $CONFIG, run 'sudo systemctl restart edge-capture', then 'edge-capture --check'."
    if [ -n "$operator" ]; then echo "$operator must log in again for the new groups to apply."; fi
}

uninstall() {
    if systemd_is_running && [ -f $UNIT ]; then systemctl stop edge-capture; fi
    if command -v systemctl >/dev/null && [ -f $UNIT ]; then systemctl --quiet disable edge-capture; fi
    for name in $COMMANDS; do rm -f "/usr/local/bin/$name"; done
    rm -rf $PREFIX $UNIT $RULES $USBFS /var/cache/edge-capture
    if systemd_is_running; then systemctl daemon-reload; fi
    echo "Removed. Kept $CONFIG, $DATA and the user that owns it."
}

camera='' pyspin='' operator=${SUDO_USER:-} remove=''
python=$(cat $PREFIX/python 2>/dev/null || echo /usr/bin/python3)
while [ $# -gt 0 ]; do
    case $1 in
        --camera | --python | --pyspin | --operator) [ $# -ge 2 ] || fail "$1 needs a value" 2 ;;
    esac
    case $1 in
        --camera) camera=$2; shift ;;
        --python) python=$2; shift ;;
        --pyspin) pyspin=$2; shift ;;
        --operator) operator=$2; shift ;;
        --uninstall) remove=yes ;;
        -h | --help) usage; exit ;;
        *) usage >&2; exit 2 ;;
    esac
    shift
done

case $camera in
    '' | sim | blackfly | aravis | picamera | e8 | folder | video) ;;
    *) fail "there is no camera '$camera': choose blackfly, aravis, picamera, e8, folder, video or sim" 2 ;;
esac
[ -z "$pyspin" ] || [ -f "$pyspin" ] || fail "$pyspin: no such file" 2
[ -z "$operator" ] || id "$operator" >/dev/null 2>&1 || fail "there is no user '$operator'" 2
[ "$(id -u)" = 0 ] || fail "run this with sudo"
if [ -n "$remove" ]; then uninstall; exit; fi
if [ "$camera" = blackfly ] && [ -z "$pyspin" ] && ! ls $PREFIX/wheels/*.whl >/dev/null 2>&1; then
    fail "the blackfly camera needs --pyspin WHEEL and a --python that matches it; or use --camera aravis" 2
fi

install_packages
"$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))' || fail "$python is not Python 3.10 or later" 2
case $(realpath "$("$python" -c 'import sys; print(sys.base_prefix)')") in
    /home/* | /root/* | /tmp/*) fail "the service cannot see into home folders or /tmp: put $python under /opt" 2 ;;
esac
add_user
build_environment
switch_to_environment
install_files
start_service
