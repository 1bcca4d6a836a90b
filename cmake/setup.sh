# shellcheck shell=bash
# shellcheck disable=SC2034 # the lists are for the scripts that source this one
# Packages and build folders, for ./quickstart and .ci/run.

build_packages=(
    gcc libc6-dev cmake ninja-build libjansson-dev libpfm4-dev libarchive-dev libcmocka-dev
    liblzma-dev libvirt-dev libxml2-dev
    mmdebstrap debian-archive-keyring qemu-system-arm qemu-system-x86
)
all_arches_packages=(qemu-system-ppc qemu-system-misc)
case $(uname -m) in
x86_64) build_packages+=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross) ;;
aarch64) build_packages+=(gcc-x86-64-linux-gnu libc6-dev-amd64-cross) ;;
ppc64le) build_packages+=(qemu-system-ppc) ;;
s390x) build_packages+=(qemu-system-misc) ;;
esac
[[ $(uname -m) == aarch64 ]] || all_arches_packages+=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross)
[[ $(uname -m) == x86_64 ]] || all_arches_packages+=(gcc-x86-64-linux-gnu libc6-dev-amd64-cross)
[[ $(uname -m) == ppc64le ]] ||
    all_arches_packages+=(gcc-powerpc64le-linux-gnu libc6-dev-ppc64el-cross)
[[ $(uname -m) == s390x ]] || all_arches_packages+=(gcc-s390x-linux-gnu libc6-dev-s390x-cross)
test_packages=(libvirt-daemon libvirt-clients libxml2-utils procps musl-tools jq python3-jsonschema)
test_packages+=(qemu-utils qemu-efi-aarch64 ovmf zstd)
test_packages+=(groff-base)
test_packages+=(libxml2-utils openqa-common)
long_test_packages=(fakeroot kmod e2fsprogs mtools fdisk cpio openssh-client)
long_test_packages+=(os-autoinst iproute2 curl)
# isotovideo needs these, though its package does not say so.
long_test_packages+=(libmojo-ioloop-readwriteprocess-perl liblist-moreutils-perl)
long_test_packages+=(git dpkg-dev file rpm parallel rsync openssh-server)
[[ $(uname -m) != x86_64 ]] || long_test_packages+=(syslinux syslinux-common)
long_test_packages+=(clang libclang-rt-dev)
lint_packages=(clang-format clang-tidy git shellcheck)

is_installed() {
    dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | grep -x installed >/dev/null
}

install_packages() {
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        echo "There is no apt here. Going on as if you had the equivalents of these Debian"
        echo "packages, static libraries included: $*"
        return
    fi

    local package missing=() as_root=()
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "There is no sudo here. As root, run: apt-get install ${missing[*]}" >&2
            return 1
        fi
        as_root=(sudo)
    fi
    echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
    "${as_root[@]}" apt-get update || echo "Going on with the package lists that are here."
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 \
        install --yes --no-install-recommends "${missing[@]}"
}

# configure_build FOLDER [OPTION...]. A folder that is configured already keeps its generator.
configure_build() {
    local folder=$1 generator=()
    shift
    [[ -f $folder/build.ninja || -f $folder/Makefile ]] && return
    [[ -f $folder/CMakeCache.txt ]] || ! command -v ninja >/dev/null || generator=(-G Ninja)
    cmake -S . -B "$folder" "${generator[@]}" "$@"
}
