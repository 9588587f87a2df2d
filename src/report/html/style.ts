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
.verdict strong { font-size: 22px; }
.verdict p { font-size: 17px; }
.figures { columns: 2 380px; column-gap: 10px; }
figure { padding: 12px 10px 10px; }
figcaption { padding: 0 4px; font-weight: 600; }
figure p { margin: 2px 4px 0; font-size: 12.5px; color: var(--muted); }
.plot { display: block; width: 100%; height: auto; overflow: visible; font: 11px system-ui, sans-serif; }
.key { margin-right: 12px; display: inline-block; }
.key i { display: inline-block; width: 9px; height: 9px; margin-right: 5px; border-radius: 2px; print-color-adjust: exact; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 4px 16px; }
dt { color: var(--muted); } dd { margin: 0; }
.table, pre { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 4px 8px; text-align: right; white-space: nowrap; }
th { font-weight: 500; color: var(--muted); border-bottom: 1px solid var(--line); }
.name { text-align: left; }
pre, code { font: 13px ui-monospace, monospace; }
@media (max-width: 480px) { dl { grid-template-columns: 1fr; gap: 0; } dd { margin-bottom: 6px; } table { font-size: 13px; } th, td { padding: 4px 5px; } }
@media print { body { background: none; font-size: 11pt; } main { padding: 0; } .figures { columns: 2; } th, td, pre { white-space: pre-wrap; } h2 { break-after: avoid; } }
`;
