import { h } from "./dom.js";

const TONES = { starting: "live", running: "live", stopping: "warn", stopped: "warn", complete: "good", failed: "bad" };

export const isLive = (state) => ["starting", "running", "stopping"].includes(state);

export const stateBadge = (state) => h(`span.badge.${TONES[state]}`, state);
