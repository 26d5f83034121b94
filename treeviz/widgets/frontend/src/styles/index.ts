import base from "./base.css";
import charts from "./charts.css";
import narrow from "./narrow.css";
import panels from "./panels.css";
import scene from "./scene.css";
import stage from "./stage.css";
import toolbar from "./toolbar.css";

export const STYLE = [base, toolbar, stage, panels, charts, narrow, scene].join("");
