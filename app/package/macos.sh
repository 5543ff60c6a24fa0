# shellcheck shell=bash
# perseverance.app in a disk image. It is signed if MACOS_SIGNING_IDENTITY is set, and notarised if
# APPLE_ID, APPLE_TEAM_ID and APPLE_APP_PASSWORD are too.

app="$STAGE/image/perseverance.app"
image="$OUT/perseverance-$VERSION-macos-$(uname -m).dmg"
mkdir -p "$app/Contents/MacOS" "$app/Contents/Resources"
cp "$BUILT/perseverance" "$app/Contents/MacOS/"
cp -R assets/icon/icon.icns "$STAGE/licences" "$app/Contents/Resources/"
sed "s/@VERSION@/$VERSION/" app/package/Info.plist >"$app/Contents/Info.plist"
ln -s /Applications "$STAGE/image/Applications"

identity="${MACOS_SIGNING_IDENTITY:-}"
if [ -n "$identity" ]; then
  codesign --force --options runtime --timestamp --sign "$identity" "$app"
else
  # Apple silicon runs nothing that has no signature at all.
  codesign --force --sign - "$app"
fi
hdiutil create -ov -volname perseverance -srcfolder "$STAGE/image" -format UDZO "$image"

[ -n "$identity" ] || exit 0
codesign --timestamp --sign "$identity" "$image"
[ -n "${APPLE_ID:-}" ] || exit 0
xcrun notarytool submit "$image" --wait --apple-id "$APPLE_ID" --team-id "$APPLE_TEAM_ID" --password "$APPLE_APP_PASSWORD"
xcrun stapler staple "$image"
