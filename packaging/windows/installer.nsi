; Installs for one user, with no administrator. The history is elsewhere, and is never touched.
Unicode true
ManifestDPIAware true
RequestExecutionLevel user
SetCompressor /SOLID lzma
Name "chatdesk"
OutFile "${TARGET}"
BrandingText "chatdesk ${VERSION}"

!include LogicLib.nsh
!include MUI2.nsh

!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\chatdesk"
!define UNINSTALLER "$INSTDIR\uninstall-chatdesk.exe"
!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_FINISHPAGE_RUN "$INSTDIR\chatdeskw.exe"

!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English
!insertmacro MUI_LANGUAGE SimpChinese

LangString RUNNING ${LANG_ENGLISH} "chatdesk is running. Quit it, then choose Retry."
LangString RUNNING ${LANG_SIMPCHINESE} "chatdesk 正在运行。请先退出，然后选择“重试”。"

; Always this folder, so that deleting what is in it cannot take a user's files.
!macro ChooseFolder
  StrCpy $INSTDIR "$LOCALAPPDATA\Programs\chatdesk"
!macroend

; A program cannot be opened for writing while it runs.
!macro WaitFor PROGRAM
  ${DoWhile} ${FileExists} "$INSTDIR\${PROGRAM}"
    ClearErrors
    FileOpen $0 "$INSTDIR\${PROGRAM}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${If} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "$(RUNNING)" /SD IDCANCEL IDCANCEL`
      Abort
    ${EndIf}
  ${Loop}
!macroend

!macro RemoveProgram
  !insertmacro WaitFor chatdeskw.exe
  !insertmacro WaitFor chatdesk.exe
  RMDir /r "$INSTDIR\_internal"
  Delete "$INSTDIR\chatdesk.exe"
  Delete "$INSTDIR\chatdeskw.exe"
!macroend

; Through PowerShell, as a long PATH does not fit in a string of NSIS.
!macro EditPath ACTION
  InitPluginsDir
  File "/oname=$PLUGINSDIR\path.ps1" "path.ps1"
  nsExec::ExecToLog '"$SYSDIR\WindowsPowerShell\v1.0\powershell.exe" -NoProfile -NonInteractive \
    -ExecutionPolicy Bypass -File "$PLUGINSDIR\path.ps1" ${ACTION} "$INSTDIR"'
  Pop $0
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=2000
!macroend

Section
  !insertmacro ChooseFolder
  !insertmacro RemoveProgram
  SetOutPath "$INSTDIR"
  File /r "${BUNDLE}\*"
  WriteUninstaller "${UNINSTALLER}"
  SetOutPath "$PROFILE" ; where the shortcut starts
  CreateShortcut "$SMPROGRAMS\chatdesk.lnk" "$INSTDIR\chatdeskw.exe"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayName "chatdesk"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayIcon "$INSTDIR\chatdeskw.exe"
  WriteRegStr HKCU "${UNINSTALL_KEY}" UninstallString '"${UNINSTALLER}"'
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoModify 1
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoRepair 1
  !insertmacro EditPath add
SectionEnd

Section Uninstall
  !insertmacro ChooseFolder
  !insertmacro RemoveProgram
  !insertmacro EditPath remove
  Delete "$SMPROGRAMS\chatdesk.lnk"
  Delete "${UNINSTALLER}"
  RMDir "$INSTDIR"
  DeleteRegKey HKCU "${UNINSTALL_KEY}"
SectionEnd
