import { useState } from "preact/hooks";
import { navigate, route } from "../lib/router";
import { words } from "../lib/words";
import { incidents, picture } from "../live/store";
import { type MapHandle, MapView, selectionLink } from "../map";
import { IncidentActions, MapTools } from "../tools";
import { Why } from "../why";

export function SituationView({ id }: { id?: string }) {
  const [map, setMap] = useState<MapHandle | null>(null);
  const incident = route.value.page === "incidents" && id ? incidents.get(id) : undefined;
  return (
    <div style={{ display: "flex", flex: 1, minHeight: 0 }}>
      <h1 class="visually-hidden">Situation map</h1>
      <MapView picture={picture.value} onReady={setMap} onSelect={(it) => it && navigate(selectionLink(it))}>
        <div style={{ position: "absolute", top: "0.75rem", left: "0.75rem" }}>
          <MapTools map={map} />
        </div>
      </MapView>
      {incident && (
        <section class="card stack" style={{ flex: "none", width: "30rem", overflow: "auto" }} aria-label="Details">
          <h2>{words(incident.properties.label)}</h2>
          <IncidentActions incident={incident} map={map} />
          <Why key={incident.id} id={incident.id} map={map} />
        </section>
      )}
    </div>
  );
}
