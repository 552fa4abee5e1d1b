const SEATS = [0, 72, 144, 216, 288];

export function Logo() {
  return (
    <svg class="logo" viewBox="-14 -14 28 28" aria-hidden="true">
      <circle r="5.5" fill="none" stroke="currentColor" stroke-width="2.6" />
      {SEATS.map((angle) => (
        <circle key={angle} cy="-11" r="2.5" fill="currentColor" transform={`rotate(${angle})`} />
      ))}
    </svg>
  );
}
