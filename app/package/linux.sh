# shellcheck shell=bash
# A tarball and, where dpkg's tools are installed, a .deb of the same files.

name="perseverance-$VERSION-linux-$(uname -m)"
tree="$STAGE/$name"
install -D --strip "$BUILT/perseverance" "$tree/bin/perseverance"
install -D -m 644 app/package/perseverance.desktop -t "$tree/share/applications"
install -D -m 644 assets/icon/icon.png "$tree/share/icons/hicolor/128x128/apps/perseverance.png"
install -D -m 644 docs/*.md "$STAGE"/licences/* -t "$tree/share/doc/perseverance"
tar -C "$STAGE" --owner=0 --group=0 -czf "$OUT/$name.tar.gz" "$name"

if ! command -v dpkg-shlibdeps >/dev/null; then
  echo "No .deb was made: that needs dpkg-dev." >&2
  exit 0
fi
cd "$STAGE" || exit
mkdir -p debian root/DEBIAN
touch debian/control
mv "$tree" root/usr
cp licences/LICENSE root/usr/share/doc/perseverance/copyright
linked="$(dpkg-shlibdeps -O root/usr/bin/perseverance 2>/dev/null)"
# The window loads these when it opens, so no tool can find them in the executable.
loaded="libx11-6, libx11-xcb1, libxcursor1, libxi6, libxkbcommon0, libxkbcommon-x11-0, libwayland-client0, libvulkan1"

cat >root/DEBIAN/control <<CONTROL
Package: perseverance
Version: $VERSION
Architecture: $(dpkg --print-architecture)
Maintainer: The perseverance project
Installed-Size: $(du -sk root/usr | cut -f1)
Depends: ${linked#shlibs:Depends=}, $loaded, mesa-vulkan-drivers | vulkan-icd
Recommends: ca-certificates, git, xdg-desktop-portal, zenity
Suggests: gh
Section: devel
Priority: optional
Description: plan big work with coding agents
 Shows a map of decisions from Markdown files or GitHub issues, and works
 its tickets with a coding agent in a built-in terminal.
CONTROL
dpkg-deb --root-owner-group --build root "$OUT" >/dev/null
