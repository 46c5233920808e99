# shellcheck shell=bash
# The Debian 12 packages that the build and the tests need, and their installation.

# shellcheck disable=SC2034  # for the scripts that source this one
build_packages=(
  g++ cmake ninja-build ccache mold
  qt6-base-dev qt6-charts-dev qt6-svg-dev libqt6opengl6-dev libgl-dev qt6-qpa-plugins fonts-inter
  libtbb-dev libhwy-dev nlohmann-json3-dev libcli11-dev libfmt-dev librandom123-dev librapidcheck-dev
  libeigen3-dev libzip-dev libprotozero-dev libdnnl-dev libpcre2-dev libutf8proc-dev libmuparser-dev
)

install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This system has no apt, so nothing is installed. The build needs the equivalents of: $*" >&2
    return
  fi
  local package installed missing=() as_root=()
  installed=$(dpkg-query --show --showformat='${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
  for package in "$@"; do
    grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "There is no sudo here. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  # One unreachable repository fails the update, though the others may have all that is needed.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}
