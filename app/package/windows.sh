# shellcheck shell=bash
# An installer made by NSIS. Everything is signed if WINDOWS_CERTIFICATE names a .pfx file, whose
# password is WINDOWS_CERTIFICATE_PASSWORD.

PATH="$PATH:/c/Program Files (x86)/NSIS"
command -v makensis >/dev/null || { echo "The installer needs NSIS: winget install NSIS.NSIS" >&2 && exit 2; }

sign() {
  [ -n "${WINDOWS_CERTIFICATE:-}" ] || return 0
  local tools=("/c/Program Files (x86)/Windows Kits/10/bin"/*/x64/signtool.exe)
  "${tools[-1]}" sign -fd sha256 -tr http://timestamp.digicert.com -td sha256 \
    -f "$WINDOWS_CERTIFICATE" -p "$WINDOWS_CERTIFICATE_PASSWORD" "$@"
}

cp "$BUILT"/perseverance{,-launcher}.exe assets/icon/icon.ico app/package/windows.nsi "$STAGE"
cd "$STAGE" || exit
sign perseverance.exe perseverance-launcher.exe
makensis -V2 -WX "-DVERSION=$VERSION" windows.nsi
sign installer.exe
mv installer.exe "$OUT/perseverance-$VERSION-windows-setup.exe"
