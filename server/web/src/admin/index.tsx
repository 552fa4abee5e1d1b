export function SourcesView(_: { id?: string }) {
  return (
    <div class="page">
      <h1>Sources</h1>
    </div>
  );
}

export function AccessView(_: { id?: string }) {
  return (
    <div class="page">
      <h1>Access</h1>
    </div>
  );
}
