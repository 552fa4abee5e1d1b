export function RulesView(_: { id?: string }) {
  return (
    <div class="page">
      <h1>Rules</h1>
    </div>
  );
}
