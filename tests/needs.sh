# Sourced by the scripts that install things for tests.

# Where tools and downloads are kept between runs.
cache="${XDG_CACHE_HOME:-$HOME/.cache}/perseverance-tests"
mkdir -p "$cache"

# What the window loads when it opens. Every desktop has these; a bare machine does not.
window_packages=(mesa-vulkan-drivers libvulkan1 libxkbcommon-x11-0 libx11-xcb1 libxcursor1 libxi6 libxrandr2 libfontconfig1)

# Installs the Debian packages that are missing. Other systems are left to bring their own.
need_packages() {
  command -v apt-get >/dev/null || return 0
  local missing=() as_root=()
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs conda-forge packages in a folder of the cache called $1, and prints that folder.
need_conda() {
  local folder="$cache/$1"
  shift
  if [ "$(cat "$folder/installed" 2>/dev/null)" != "$*" ]; then
    command -v micromamba >/dev/null || { echo "This needs micromamba, to install: $*" >&2; return 2; }
    rm -rf "$folder"
    micromamba create -q -y -p "$folder" -c conda-forge "$@" >&2 || return
    echo "$*" >"$folder/installed"
  fi
  echo "$folder"
}

# GitHub's own GraphQL schema, which the stand-in for GitHub holds every query to.
need_github_schema() {
  local version=16.0.0
  local folder="$cache/github-schema-$version"
  [ ! -f "$folder/schema.graphql" ] || return 0
  command -v npm >/dev/null || need_packages npm
  mkdir -p "$folder"
  (cd "$folder" && tar -xzOf "$(npm pack --silent "@octokit/graphql-schema@$version")" package/schema.graphql >partial)
  mv "$folder/partial" "$folder/schema.graphql"
}
