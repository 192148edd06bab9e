<?xml version="1.0" encoding="UTF-8"?>
<routes>
    <flow id="a" end="1800" probability="0.05" from="A0B0" to="D0D1"/>
    <flow id="b" end="1800" probability="0.03" from="B1B0" to="C0C1"/>
</routes>
