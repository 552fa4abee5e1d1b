import type { ComponentChildren } from "preact";

interface SectionProps {
  title: string;
  about: string;
  action?: ComponentChildren;
  children: ComponentChildren;
}

export function Section({ title, about, action, children }: SectionProps) {
  return (
    <div class="card stack admin-section">
      <div class="row spread">
        <div>
          <h2>{title}</h2>
          <p class="muted small">{about}</p>
        </div>
        {action}
      </div>
      {children}
    </div>
  );
}
