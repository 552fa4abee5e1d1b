<alert xmlns="urn:oasis:names:tc:emergency:cap:1.2"><identifier>2</identifier><sender>office</sender><sent>2025-03-01T12:00:00+01:00</sent>
<status>Actual</status><msgType>Update</msgType><scope>Public</scope><references>office,1,2025-03-01T11:00:00+01:00</references>
<info><category>Met</category><event>Flood</event><urgency>Immediate</urgency><severity>Severe</severity><certainty>Observed</certainty><expires>2025-03-02T12:00:00+01:00</expires>
<area><areaDesc>Valley</areaDesc><polygon>50.5,6.5 50.6,6.5 50.6,6.6 50.5,6.5</polygon><circle>50.5,6.5 2</circle>
<geocode><valueName>EXCLUDE_POLYGON</valueName><value>50.56,6.51 50.58,6.51 50.58,6.53 50.56,6.51</value></geocode></area></info></alert>
