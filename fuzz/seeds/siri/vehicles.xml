<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE Siri [<!ENTITY e "x">]>
<Siri xmlns="http://www.siri.org.uk/siri"><ServiceDelivery><ResponseTimestamp>2025-03-01T12:00:10Z</ResponseTimestamp>
<VehicleMonitoringDelivery><VehicleActivity><RecordedAtTime>2025-03-01T12:00:00Z</RecordedAtTime><MonitoredVehicleJourney>
<LineRef>7&amp;&e;</LineRef><OperatorRef><![CDATA[OP]]></OperatorRef><VehicleLocation><Longitude>6.5</Longitude><Latitude>50.5</Latitude></VehicleLocation>
<Velocity>8</Velocity><Delay>-PT1M30S</Delay><VehicleRef>101</VehicleRef></MonitoredVehicleJourney></VehicleActivity></VehicleMonitoringDelivery></ServiceDelivery></Siri>
