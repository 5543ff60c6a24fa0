; Installs for one user, so it needs no administrator. Uninstalling leaves the data directory.
Unicode true
ManifestDPIAware true
RequestExecutionLevel user
SetCompressor /SOLID lzma
Name "perseverance"
OutFile "installer.exe"
InstallDir "$LOCALAPPDATA\Programs\perseverance"

!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\perseverance"
!define MUI_ICON "icon.ico"
!define MUI_UNICON "icon.ico"
!define MUI_FINISHPAGE_RUN "$INSTDIR\perseverance-launcher.exe"
!include MUI2.nsh
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

Section
  SetOutPath "$INSTDIR"
  File perseverance.exe perseverance-launcher.exe
  File /r licences
  WriteUninstaller "$INSTDIR\uninstall.exe"
  CreateShortcut "$SMPROGRAMS\perseverance.lnk" "$INSTDIR\perseverance-launcher.exe"
  WriteRegStr HKCU "${ENTRY}" DisplayName "perseverance"
  WriteRegStr HKCU "${ENTRY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${ENTRY}" DisplayIcon "$INSTDIR\perseverance.exe"
  WriteRegStr HKCU "${ENTRY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegDWORD HKCU "${ENTRY}" NoModify 1
  WriteRegDWORD HKCU "${ENTRY}" NoRepair 1
SectionEnd

Section Uninstall
  Delete "$SMPROGRAMS\perseverance.lnk"
  Delete "$INSTDIR\perseverance.exe"
  Delete "$INSTDIR\perseverance-launcher.exe"
  Delete "$INSTDIR\uninstall.exe"
  Delete "$INSTDIR\licences\LICENSE"
  Delete "$INSTDIR\licences\*.txt"
  RMDir "$INSTDIR\licences"
  RMDir "$INSTDIR"
  DeleteRegKey HKCU "${ENTRY}"
SectionEnd
