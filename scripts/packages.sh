# shellcheck shell=bash
# Installs Debian or Ubuntu packages for the other scripts.

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

is_installed() {
  dpkg-query -W -f '${Status}' "$1" 2>/dev/null | grep -q 'ok installed'
}

# Installs those of the named packages that are missing, and nothing if none is.
install_missing() {
  local package missing=()
  if ! command -v apt-get >/dev/null; then
    echo "no apt-get here; make sure that you have the equivalents of: $*" >&2
    return 0
  fi
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  [ ${#missing[@]} = 0 ] && return 0
  echo "installing ${missing[*]}" >&2
  if [ -z "${package_lists_are_fresh:-}" ]; then
    as_root apt-get update -qq || echo "going on with the package lists that are here" >&2
    package_lists_are_fresh=yes
  fi
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}
