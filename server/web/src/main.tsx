import "./styles/tokens.css";
import "./styles/base.css";
import "./ui/ui.css";
import { render } from "preact";
import { App } from "./shell/App";
import { resumeSession } from "./shell/session";

const root = document.getElementById("app");
if (root) render(<App />, root);
void resumeSession();
