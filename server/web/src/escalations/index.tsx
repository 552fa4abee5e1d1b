export function EscalationsView(_: { id?: string }) {
  return (
    <div class="page">
      <h1>Escalations</h1>
    </div>
  );
}
