<?xml version="1.0" encoding="UTF-8"?>

<!-- generated on 2027-01-02T12:25:58.427572+00:00 by Eclipse SUMO libsumo 1.28.0
<libsumoConfiguration xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="http://sumo.dlr.de/xsd/libsumoConfiguration.xsd">

    <input>
        <net-file value="network.net.xml.gz"/>
        <route-files value="r.xml"/>
        <additional-files value="orchestrator.add.xml"/>
    </input>

    <output>
        <vehroute-output value="orchestrator.vehroutes.xml"/>
        <vehroute-output.exit-times value="true"/>
        <vehroute-output.last-route value="true"/>
        <vehroute-output.write-unfinished value="true"/>
        <statistic-output value="orchestrator.statistics.xml"/>
    </output>

    <time>
        <begin value="0"/>
        <end value="1800"/>
    </time>

    <processing>
        <time-to-impatience value="20"/>
    </processing>

    <routing>
        <device.rerouting.adaptation-steps value="6"/>
        <device.rerouting.adaptation-interval value="30"/>
    </routing>

    <report>
        <duration-log.statistics value="true"/>
        <no-step-log value="true"/>
    </report>

    <mesoscopic>
        <mesosim value="true"/>
        <meso-junction-control value="true"/>
    </mesoscopic>

    <random_number>
        <seed value="1"/>
    </random_number>

    <gui_only>
        <quit-on-end value="true"/>
        <start value="true"/>
    </gui_only>

</libsumoConfiguration>
-->

<statistics xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="http://sumo.dlr.de/xsd/statistic_file.xsd">
    <performance clockBegin="1798892758.43" clockEnd="1798892758.45" clockDuration="0.02" traciDuration="0.00" realTimeFactor="94736.84" vehicleUpdatesPerSecond="323631.58" personUpdatesPerSecond="0.00" begin="0.00" end="1800.00" duration="1800.00"/>
    <vehicles loaded="151" inserted="151" running="5" waiting="0"/>
    <teleports total="0" jam="0" yield="0" wrongLane="0"/>
    <safety collisions="0" emergencyStops="0" emergencyBraking="0"/>
    <persons loaded="0" running="0" jammed="0"/>
    <personTeleports total="0" abortWait="0" wrongDest="0"/>
    <vehicleTripStatistics count="146" routeLength="534.43" speed="13.13" duration="41.06" waitingTime="0.99" timeLoss="1.92" departDelay="0.00" departDelayWaiting="-1.00" totalTravelTime="5995.00" totalDepartDelay="0.00"/>
    <pedestrianStatistics number="0" routeLength="0.00" duration="0.00" timeLoss="0.00"/>
    <rideStatistics number="0"/>
    <transportStatistics number="0"/>
</statistics>
