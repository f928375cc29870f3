# Sourced by ./start and ./check. `ensure_venv ROOT EXTRAS` makes ROOT/.venv if it is missing or
# stale. It writes only to standard error, since standard output belongs to the reply.

find_python() {
    for candidate in python3 python3.14 python3.13 python3.12 python3.11 python; do
        if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$candidate"
            return
        fi
    done
    echo "lodger needs Python 3.11 or newer on the PATH. Install it, then run this again." >&2
    return 2
}

ensure_venv() {
    venv="$1/.venv"
    stamp="$venv/.installed-$2"
    wanted=$({ echo "$1"; cat "$1/pyproject.toml" "$1/constraints.txt"; } | cksum)
    [ -x "$venv/bin/python" ] && [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && return

    if ! "$venv/bin/python" -m pip --version >/dev/null 2>&1; then
        python=$(find_python) || return 2
        if ! "$python" -m venv --clear "$venv" >&2; then
            echo "Could not make $venv. On Debian or Ubuntu: sudo apt install python3-venv" >&2
            return 2
        fi
    fi
    echo "Installing lodger's packages into $venv. This takes a minute or two, once." >&2
    if ! (cd "$1" && "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
        --constraint constraints.txt --editable ".[$2]") </dev/null >&2; then
        echo "The install failed. Check the network and the lines above, then run this again." >&2
        return 2
    fi
    # An editable install compiles nothing, and PYTHONDONTWRITEBYTECODE would keep it so.
    "$venv/bin/python" -m compileall -q "$1/src" >&2 || true
    echo "$wanted" >"$stamp"
}
