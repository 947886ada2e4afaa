<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/page">
    <file>page.html</file>
    <file>page.css</file>
    <file>address.js</file>
    <file>defect.js</file>
    <file>defect_list.js</file>
    <file>detail_pane.js</file>
    <file>dom.js</file>
    <file>filter.js</file>
    <file>finding.js</file>
    <file>graph.js</file>
    <file>growth.js</file>
    <file>header.js</file>
    <file>links.js</file>
    <file>main.js</file>
    <file>matrix.js</file>
    <file>notes.js</file>
    <file>parts.js</file>
    <file>report.js</file>
    <file>scenario.js</file>
    <file>words.js</file>
  </gresource>
</gresources>
