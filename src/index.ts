export { InputError } from './core/input-error.js';
