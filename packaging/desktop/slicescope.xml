<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-slicescope-trace">
    <comment>Slicescope trace</comment>
    <sub-class-of type="application/vnd.sqlite3"/>
    <icon name="slicescope"/>
    <glob pattern="*.sscope"/>
    <magic priority="60">
      <match type="string" offset="0" value="SQLite format 3">
        <match type="string" offset="68" value="SSCP"/>
      </match>
    </magic>
  </mime-type>
</mime-info>
