export { DEFAULT_DESIGN_FILE, loadDesign } from '../design/load-design.js';
