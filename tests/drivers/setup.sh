# What the scripts that try other drivers and compilers share. It leaves its tools in target/drivers.

tools=$PWD/target/drivers
program=${PROGRAM:-${CARGO_TARGET_DIR:-target}/debug/tephrite}
mkdir -p "$tools"
unset TEPHRITE_DEVICE OCL_ICD_FILENAMES OCL_ICD_VENDORS

# Installs these packages from PyPI, at the versions that are pinned.
install_wheels() {
  python3 -c 'import ensurepip' 2>/dev/null || tests/install-packages python3-venv
  [[ -x $tools/python/bin/pip ]] || python3 -m venv "$tools/python"
  "$tools/python/bin/pip" install --quiet --disable-pip-version-check --constraint .ci/requirements.txt "$@"
}

# Unpacks a Debian package of a driver. Installing it would register that driver for every program.
unpack() {
  [[ -d $tools/$1 ]] && return
  (cd "$tools" && apt-get --quiet download "$1")
  dpkg --extract "$tools/$1"_*.deb "$tools/$1.part"
  mv "$tools/$1.part" "$tools/$1"
  rm "$tools/$1"_*.deb
}

tests/install-packages gcc ocl-icd-opencl-dev pocl-opencl-icd libopenblas-dev
cc -Wall -Werror -shared -fPIC tests/drivers/pretend.c -o "$tools/pretend.so" -Wl,--no-as-needed -l:libOpenCL.so.1 -ldl
# The same packages and features as in tests/run, so that nothing is built twice.
[[ ${PROGRAM:-} ]] || cargo test --locked --workspace --all-features --no-run --quiet
