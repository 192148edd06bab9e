<?xml version="1.0" encoding="UTF-8"?>
<additional>
    <edgeData id="orchestrator" file="orchestrator.edgedata.xml" period="600" excludeEmpty="true" writeAttributes="entered left departed arrived teleported speed occupancy density traveltime timeLoss"/>
</additional>
