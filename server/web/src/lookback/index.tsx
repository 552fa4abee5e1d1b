export function LookbackView(_: { id?: string }) {
  return (
    <div class="page">
      <h1>Look back</h1>
    </div>
  );
}
