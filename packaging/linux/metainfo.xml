<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>$identifier</id>
  <name>chatdesk</name>
  <summary>Chat with local and hosted models</summary>
  <summary xml:lang="zh_CN">与本地或云端模型聊天</summary>
  <metadata_license>MIT</metadata_license>
  <project_license>MIT</project_license>
  <description>
    <p>
      chatdesk is a native client for chat models. It talks to a server on your computer or to a provider with
      your key, and has a built-in engine that needs neither.
    </p>
    <p>Your history stays on your computer, where you can search it. There is no telemetry.</p>
  </description>
  <launchable type="desktop-id">chatdesk.desktop</launchable>
  <provides><binary>chatdesk</binary></provides>
  <content_rating type="oars-1.1"/>
  <releases><release version="$version" date="$day"/></releases>
</component>
