#!/bin/bash
# packages.sh GROUP...      installs what is missing of those groups of packages.txt
# packages.sh --sysroot DIR unpacks the arm64 libraries that the cross-built tests link
# Neither touches the network when there is nothing to do.
set -euo pipefail

packages_of() {
    for group; do
        sed -n "s/^$group  *//p" "$(dirname "$0")/../packages.txt"
    done | xargs -n1
}

unpack_sysroot() {
    local root=$1 wanted
    wanted=$(packages_of sysroot)
    [[ -f $root/packages && $(<"$root/packages") == "$wanted" ]] && return
    mkdir -p "$root/apt/partial"
    local apt=(apt-get -qq -oAPT::Architecture=arm64 -oAPT::Architectures=arm64
        -oAPT::Sandbox::User=root "-oDir::State::Lists=$root/apt" "-oDir::Cache=$root/apt")
    "${apt[@]}" update
    (cd "$root/apt" && xargs "${apt[@]}" download <<<"$wanted")
    find "$root/apt" -name '*.deb' -exec dpkg -x {} "$root" \;
    rm -r "$root/apt"
    echo "$wanted" >"$root/packages"
}

install_missing() {
    local missing=() sudo=()
    if ! command -v dpkg-query >/dev/null; then
        echo "Not Debian or Ubuntu: install your system's $(packages_of "$@" | xargs)" >&2
        return
    fi
    for package in $(packages_of "$@"); do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || sudo=(sudo)
    echo "Installing ${missing[*]}"
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

if [[ $1 == --sysroot ]]; then
    unpack_sysroot "$(realpath -m "$2")"
else
    install_missing "$@"
fi
