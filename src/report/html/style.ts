export const STYLE = `
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --line: #dfe3e8; --ink: #1b2129; --muted: #5f6b7a;
  --model: #2f6fde; --tool: #0f8f82; --queue: #8a55d6; --overhead: #8b96a5; --good: #19793e; --warn: #96600a; --bad: #cf3535; }
@media screen and (prefers-color-scheme: dark) {
  :root { --page: #12161b; --card: #1b2129; --line: #313a46; --ink: #e6eaef; --muted: #9aa7b6;
    --model: #6ba1ff; --tool: #3cc4b4; --queue: #b994f5; --overhead: #77828f; --good: #58c983; --warn: #e5b04a; --bad: #ff7b72; }
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
main { max-width: 1020px; margin: 0 auto; padding: 20px 12px 40px; }
h1 { margin: 0 0 12px; font-size: 14px; font-weight: 600; color: var(--muted); }
h2 { margin: 28px 0 10px; font-size: 18px; }
h3 { margin: 18px 0 6px; font-size: 15px; }
p { margin: 8px 0; }
.good { color: var(--good); } .warn, .warning { color: var(--warn); } .bad, .error { color: var(--bad); } .muted { color: var(--muted); }
p.muted { font-size: 13px; }
.verdict, .finding, figure, dl, .table, pre { margin: 0 0 10px; padding: 12px 14px; background: var(--card); border: 1px solid var(--line); border-radius: 8px; break-inside: avoid; }
.verdict, .finding { border-left: 4px solid; }
.verdict p, .finding p { margin: 2px 0 0; color: var(--ink); }
.verdict dl, .verdict pre, .verdict .table { margin: 10px 0 0; color: var(--ink); }
.verdict dl + p, .verdict pre + p { margin-top: 10px; }
.verdict dl { padding: 0; border: 0; }
.verdict dt { font-weight: 600; }
.verdict pre { background: var(--page); }
.verdict p.muted { margin-top: 10px; color: var(--muted); }
.verdict strong { font-size: 22px; }
.verdict strong + p { font-size: 17px; }
.figures { columns: 2 380px; column-gap: 10px; }
figure { padding: 12px 10px 10px; }
figcaption { padding: 0 4px; font-weight: 600; }
figure p { margin: 2px 4px 0; font-size: 12.5px; color: var(--muted); }
.plot { display: block; width: 100%; height: auto; overflow: visible; font: 11px system-ui, sans-serif; }
.row { display: flex; flex-wrap: wrap; justify-content: space-between; column-gap: 12px; margin: 7px 4px 0; font-size: 12.5px; line-height: 1.35; break-inside: avoid; }
.row .figure { margin-left: auto; text-align: right; color: var(--muted); font-variant-numeric: tabular-nums; }
.row.strong, .row.strong .figure { font-weight: 600; color: var(--ink); }
.rows svg { display: block; width: 100%; height: 12px; overflow: visible; }
.row svg { background: var(--page); border-radius: 2px; }
.rows .axis { width: calc(100% - 8px); height: 18px; margin: 2px 4px 0; font-size: 11px; fill: var(--muted); }
.pale { fill-opacity: 0.45; }
line.mark { stroke: var(--ink); stroke-width: 2.5; }
line.budget { stroke: var(--bad); stroke-width: 1.5; stroke-dasharray: 4 2; }
line.open { stroke-width: 2; stroke-dasharray: 2 3; }
.budget-key::before { content: ''; margin-right: 6px; border-left: 1.5px dashed var(--bad); }
.key { margin-right: 12px; display: inline-block; }
.key i { display: inline-block; width: 9px; height: 9px; margin-right: 5px; border-radius: 2px; print-color-adjust: exact; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 4px 16px; }
dt { color: var(--muted); } dd { margin: 0; }
pre { white-space: pre-wrap; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 4px 8px; text-align: right; white-space: nowrap; }
th { font-weight: 500; color: var(--muted); border-bottom: 1px solid var(--line); }
.name, th { white-space: normal; }
th { overflow-wrap: normal; vertical-align: bottom; }
.name { text-align: left; min-width: 6em; }
pre, code { font: 13px ui-monospace, monospace; }
@media screen and (max-width: 760px) {
  dl { grid-template-columns: 1fr; gap: 0; } dd { margin-bottom: 6px; }
  table, tbody, thead { display: block; font-size: 13px; }
  tr { display: flex; flex-wrap: wrap; gap: 0 14px; padding: 6px 0; }
  tbody tr { border-top: 1px solid var(--line); }
  th, td, .name { min-width: 0; max-width: 100%; padding: 0; border: 0; text-align: left; }
  th + th, td:empty { display: none; }
  td:first-child { width: 100%; font-weight: 600; }
  td[data-title]::before { content: attr(data-title); display: block; font-size: 11px; color: var(--muted); }
}
@media print {
  body { background: none; font-size: 10pt; } main { padding: 0; } .figures { columns: 2; }
  table { font-size: 8pt; } th, td { padding: 3px 4px; }
  h2, h3, figcaption { break-after: avoid; } tr { break-inside: avoid; }
}
`;
