#!/usr/bin/env bash
# Tries the last commit on a fresh Debian 12 without CUDA. Run it as root: fresh_debian.sh MIRROR_URL
# One system builds, as root and as a user with sudo. Another gets only the .deb.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
mirror=${1:?give the URL of a Debian mirror}
# shellcheck source=resources/scripts/packages.sh
source "$root/resources/scripts/packages.sh"
install_packages debootstrap
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT

# The mounts end with the command.
inside() {
  # shellcheck disable=SC2016  # the inner shell expands these
  unshare --mount --pid --fork sh -ec 'mount --bind "$0" "$0"; mount -t proc proc "$0/proc"; mount --rbind /dev "$0/dev"
    exec chroot "$0" env -i HOME=/root PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive bash -ec "$1"' \
    "$work/$1" "$2"
}

debootstrap --variant=minbase bookworm "$work/bare" "$mirror" >/dev/null
chmod 755 "$work"
cp -a "$work/bare" "$work/builder"
git clone --quiet "$root" "$work/builder/quantscope"

echo "== A user with sudo"
inside builder 'apt-get update -qq; apt-get install -y -qq sudo >/dev/null
  useradd --create-home user; echo "user ALL=(ALL) NOPASSWD: ALL" >/etc/sudoers.d/user; chown -R user /quantscope
  cd /quantscope; runuser -u user -- sh -ec "./run; ./run test"'

echo "== Root, with one package to install and the compiler's cache warm"
inside builder 'SUDO_FORCE_REMOVE=yes apt-get remove -y -qq libcli11-dev sudo >/dev/null
  cp -r /home/user/.cache /root; chown -R root /quantscope; cd /quantscope; rm -r build; ./run; ./run test'

echo "== FetchContent, and the package"
inside builder 'apt-get install -y -qq --no-install-recommends git dpkg-dev file >/dev/null
  cmake -S /quantscope/docs/example -B /example -G Ninja -DQUANTSCOPE_REPOSITORY=file:///quantscope >/dev/null
  cmake --build /example -- --quiet; /example/worst-tensor /quantscope/tests/fixtures/tensors.safetensors nf4
  cd /quantscope; cmake --build --preset release --target package'

echo "== The Python package"
python3 -m pip download --quiet --dest "$work/builder/wheels" numpy nanobind scikit-build-core
# shellcheck disable=SC2016
inside builder 'apt-get install -y -qq --no-install-recommends python3-venv >/dev/null; python3 -m venv /python
  install="/python/bin/pip install --no-index --find-links /wheels git+file:///quantscope"
  if $install >/pip.log 2>&1; then exit 1; fi; grep python3-dev /pip.log
  apt-get install -y -qq --no-install-recommends python3-dev >/dev/null; $install --quiet
  /python/bin/python -c "import numpy, quantscope; print(quantscope.analyze(numpy.eye(64), summary=True).finding)"'

echo "== The .deb alone"
cp "$work"/builder/quantscope/build/release/quantscope_*.deb "$work/bare/quantscope.deb"
# shellcheck disable=SC2016
inside bare 'apt-get update -qq; apt-get install -y -qq --no-install-recommends /quantscope.deb >/dev/null
  quantscope-cli analyze --summary; quantscope --page plan --screenshot /plan.png; test -s /plan.png
  apt-get install -y -qq --no-install-recommends xvfb xauth >/dev/null
  status=0; xvfb-run timeout 5 quantscope || status=$?; test "$status" = 124'
echo "== Passed"
