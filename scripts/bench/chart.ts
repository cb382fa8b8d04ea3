/** The README's chart: each bar is a ratio, on a logarithmic scale that starts from level with the peer. */
import { median, rounded } from "../support/figures.ts";
import { type Row, ratioOf } from "./benchmark.ts";
import { figure } from "./table.ts";

/** The patterns match a section and a job. A bar for several shows their median and their range. */
const GROUPS: Record<string, Record<string, RegExp>> = {
  "Analytics and nearby search, against Redis: latency": {
    "Nearest 10 of 1M places, within 50 km": /^jobs: Nearest 10 within 50 km/,
    "Nearest 10 of 1M places, within 3 km": /^jobs: Nearest 10 within 3 km/,
    "BITCOUNT of 100M bits": /^jobs: BITCOUNT/,
    "BITOP AND of 100M bits, and its count": /^jobs: BITOP AND of two/,
    "15 × 15 retention grid, 10M users": /^jobs: 15 x 15/,
    "Actives over 30 days, 10M users": /^jobs: 30 days of 10M/,
    "For 100M users, beyond the cache": /^jobs: 30 days of 100M/,
    "PFCOUNT of 365 sketches, one changed": /^jobs: PFCOUNT.*one changed/,
    "PFCOUNT of 365 sketches, all changed": /^jobs: PFCOUNT.*all changed/,
    "PFCOUNT of 365 sketches, first count": /^jobs: PFCOUNT.*first count/,
    "Other added commands, against scripts": /^additions: /,
  },
  "HTTP, against a proxy in front of Redis: commands a second": {
    "GET, against an Upstash-protocol proxy": /one GET.*upstash/,
    "INCR, against the same": /one INCR.*upstash/,
    "Pipelines of 100, against the same": /pipeline.*upstash/,
    "GET and INCR, against Webdis": /Webdis/,
  },
  "Plain commands over RESP, against Redis: commands a second": {
    "Pipelines of 100": /^throughput: RESP pipelines/,
    Unpipelined: /^throughput: RESP unpipelined/,
  },
};

const [WIDTH, MARGIN, LINE] = [880, 20, 24];
const [PLOT_LEFT, PLOT_RIGHT] = [305, 690];

/** The chart has its own background, so it can be read on a page of either colour, whichever scheme applies. */
const STYLE = `
svg { --paper: #fff; --ink: #1f2328; --faint: #59636e; --rule: #d1d9e0; --ahead: #0969da; --behind: #bc4c00; }
@media (prefers-color-scheme: dark) {
  svg { --paper: #0d1117; --ink: #f0f6fc; --faint: #9198a1; --rule: #3d444d; --ahead: #4493f8; --behind: #f0883e; }
}
text { font: 13px system-ui, "Segoe UI", Helvetica, Arial, sans-serif; fill: var(--ink); }
.paper { fill: var(--paper); stroke: var(--rule); } .rule { stroke: var(--rule); } .level { stroke: var(--ink); }
.strong { font-weight: 600; } .faint { fill: var(--faint); font-size: 12px; } .end { text-anchor: end; }
.middle { text-anchor: middle; } .ahead { fill: var(--ahead); } .behind { fill: var(--behind); }`;

const escaped = (content: string) => content.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
const text = (x: number, y: number, style: string, content: string) =>
  `<text x="${x}" y="${y}" class="${style}">${escaped(content)}</text>`;
const line = (style: string, x1: number, y1: number, x2: number, y2: number) =>
  `<path d="M${x1} ${y1}L${x2} ${y2}" class="${style}"/>`;

type Scale = (ratio: number) => number;

function drawBar(label: string, rows: Row[], y: number, xOf: Scale): string[] {
  const ratios = rows.map(ratioOf);
  const [low, ratio, high] = [Math.min(...ratios), median(ratios), Math.max(...ratios)];
  const [start, end] = [xOf(Math.min(ratio, 1)), xOf(Math.max(ratio, 1))];
  const side = ratio >= 1 ? "ahead" : "behind";
  const [first] = rows;
  const detail =
    rows.length === 1
      ? `${figure(first, first.skerry)} vs ${figure(first, first.peer)}`
      : `${rows.length} rows: ${rounded(low, "×")} to ${rounded(high, "×")}`;
  return [
    text(MARGIN, y, "", label),
    `<rect x="${start}" y="${y - 12}" width="${Math.max(end - start, 1)}" height="15" class="${side}"/>`,
    // The figure stands on the empty side of the line.
    ratio >= 1
      ? text(start - 6, y, `strong end ${side}`, rounded(ratio, "×"))
      : text(end + 6, y, `strong ${side}`, rounded(ratio, "×")),
    text(WIDTH - MARGIN, y, "faint end", detail),
  ];
}

export function drawChart(sections: [name: string, rows: Row[]][], caption: string): string {
  const matching = (pattern: RegExp) =>
    sections.flatMap(([name, rows]) => rows.filter(({ job }) => pattern.test(`${name}: ${job}`)));
  const groups = Object.entries(GROUPS).map(([title, bars]) => ({
    title,
    bars: Object.entries(bars)
      .map(([label, pattern]) => ({ label, rows: matching(pattern) }))
      .filter((bar) => bar.rows.length > 0),
  }));
  const powers = groups.flatMap(({ bars }) =>
    bars.flatMap((bar) => bar.rows.map((row) => Math.log10(ratioOf(row)))),
  );
  const [lowest, highest] = [Math.min(-1, ...powers) - 0.05, Math.max(1, ...powers)];
  const xOf: Scale = (ratio) =>
    Math.round(PLOT_LEFT + ((Math.log10(ratio) - lowest) / (highest - lowest)) * (PLOT_RIGHT - PLOT_LEFT));
  const ticks = [0.01, 0.1, 1, 10, 100, 1000].filter(
    (tick) => xOf(tick) >= PLOT_LEFT && xOf(tick) <= PLOT_RIGHT,
  );

  let y = MARGIN + 12;
  const parts = [
    text(xOf(1) - 8, y, "strong end behind", "← Skerry is slower"),
    text(xOf(1) + 8, y, "strong ahead", "Skerry is faster →"),
    text(WIDTH - MARGIN, y, "faint end", "Skerry vs peer"),
  ];
  for (const { title, bars } of groups.filter((group) => group.bars.length > 0)) {
    y += LINE + 8;
    parts.push(text(MARGIN, y, "strong", title));
    const [top, bottom] = [y + 8, y + 8 + bars.length * LINE];
    parts.push(
      ...ticks.map((tick) => line(tick === 1 ? "level" : "rule", xOf(tick), top, xOf(tick), bottom)),
    );
    for (const bar of bars) {
      y += LINE;
      parts.push(...drawBar(bar.label, bar.rows, y, xOf));
    }
  }
  parts.push(...ticks.map((tick) => text(xOf(tick), y + LINE, "faint middle", rounded(tick, "×"))));
  parts.push(text(MARGIN, y + 2 * LINE, "faint", caption));
  const height = y + 2 * LINE + MARGIN;
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}" height="${height}" role="img">
<title>How many times faster or slower Skerry is than its peers, job by job</title>
<style>${STYLE}</style>
<rect x="0.5" y="0.5" width="${WIDTH - 1}" height="${height - 1}" rx="6" class="paper"/>
${parts.join("\n")}
</svg>
`;
}
