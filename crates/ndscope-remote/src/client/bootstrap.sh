# shellcheck shell=sh
# Runs on the host, and starts the agent. Each line that it prints is for ndscope. Its variables have
# a prefix, because assigning to one that is exported would change the program's environment.
nds_fail() {
  echo "failed $1 $nds_folder"
  printf '%s\n' "$2"
  exit 1
}

nds_is_there() {
  [ -x "$nds_binary" ] && [ "$(wc -c <"$nds_binary")" -eq "$nds_size" ]
}

echo "machine $(uname -sm) $(getconf GNU_LIBC_VERSION 2>/dev/null)"
read -r nds_hash nds_size
IFS= read -r nds_cache
IFS= read -r nds_binary

case ${XDG_CACHE_HOME-} in
  /*) nds_folder=${nds_cache:-$XDG_CACHE_HOME}/ndscope ;;
  *) nds_folder=${nds_cache:-$HOME/.cache}/ndscope ;;
esac
[ -d "$nds_folder" ] || nds_why=$(umask 077 && mkdir -p -- "$nds_folder" 2>&1) || nds_fail write "$nds_why"
# Whoever can write there can run code as this user.
# shellcheck disable=SC3067 # Every sh on Linux has -O.
[ -O "$nds_folder" ] || nds_fail shared ""
case $(ls -Lld -- "$nds_folder") in
  d????-??-*) ;;
  *) nds_fail shared "" ;;
esac

if [ -z "$nds_binary" ]; then
  nds_binary=$nds_folder/bin/$nds_hash/ndscope
  if nds_is_there; then
    touch -c -- "$nds_binary" 2>/dev/null
  else
    echo missing
    read -r _ || exit 1
    find "$nds_folder/bin" -type f -mtime +30 -delete 2>/dev/null
    nds_draft=$(mkdir -p -- "${nds_binary%/*}" 2>&1 && mktemp -- "$nds_binary.XXXXXX" 2>&1) || nds_fail write "$nds_draft"
    trap 'rm -f -- "$nds_draft"' EXIT
    trap 'exit 1' HUP PIPE
    echo ready
    nds_why=$(trap '' XFSZ && head -c "$nds_size" 2>&1 >"$nds_draft") || nds_fail write "$nds_why"
    [ "$(wc -c <"$nds_draft")" -eq "$nds_size" ] || nds_fail write "it was cut short"
    nds_why=$(chmod 700 -- "$nds_draft" 2>&1 && "$nds_draft" --version 2>&1) || nds_fail run "$nds_why"
    # Whoever has uploaded the same bytes meanwhile may be running them, so that file must stay.
    if ln -- "$nds_draft" "$nds_binary" 2>/dev/null || nds_is_there; then
      rm -f -- "$nds_draft"
    else
      nds_why=$(mv -f -- "$nds_draft" "$nds_binary" 2>&1) || nds_fail write "$nds_why"
    fi
    trap - EXIT HUP PIPE
  fi
fi
exec "$nds_binary" remote-agent -- "$nds_folder"
