import { percentileOf } from './percentile.js';

/** The first line leaves this share of the points below it, so that it holds even where half of them are stalls. */
const START_SHARE = 0.35;
const START_ROUNDS = 12;
const REFINING_ROUNDS = 5;
/** Tukey's biweight drops points past 4.685 standard deviations, each of which is 1.4826 median deviations. */
const CUT_OFF = 4.685 * 1.4826;
/** However well the rest fit, a point within this share of its fitted value is no outlier. */
const NARROWEST_CUT = 0.25;
const SINGULAR = 1e-9;

export interface LinearFit {
  /** One for each column, with its standard error. */
  coefficients: number[];
  errors: number[];
}

/**
 * Fits positive `values` as a weighted sum of `columns`, where noise grows with the value and outliers lie above it.
 * It starts from a quantile regression and refines that with Tukey's biweight, both by reweighted least squares.
 * Null if the columns move together, so that no one sum fits best.
 */
export function robustFit(columns: readonly Float64Array[], values: Float64Array): LinearFit | null {
  const sizes = sizesOf(columns);
  const weights = sizes.map((size) => 1 / size ** 2);
  const fitted = new Float64Array(values.length);
  const floor = percentileOf(values, 50) / 10 || 1;
  let fit = leastSquares(columns, values, weights, fitted);
  for (let round = 0; fit && round < START_ROUNDS + REFINING_ROUNDS; round++) {
    if (round < START_ROUNDS) weighForQuantile(values, fitted, sizes, floor / 100, weights);
    else weighByBiweight(values, fitted, floor, weights);
    fit = leastSquares(columns, values, weights, fitted);
  }
  return fit;
}

/** How large each point's columns are against large ones. Dividing by it keeps a huge point from taking the line. */
function sizesOf(columns: readonly Float64Array[]): Float64Array {
  const sizes = new Float64Array(columns[0].length).fill(0.01);
  for (const column of columns) {
    const large = percentileOf(column, 90) || percentileOf(column, 100);
    for (let i = 0; i < sizes.length; i++) sizes[i] += column[i] / large;
  }
  return sizes;
}

function weighForQuantile(
  values: Float64Array,
  fitted: Float64Array,
  sizes: Float64Array,
  leastResidual: number,
  weights: Float64Array,
): void {
  for (let i = 0; i < values.length; i++) {
    const residual = values[i] - fitted[i];
    const pull = residual > 0 ? START_SHARE : 1 - START_SHARE;
    weights[i] = pull / (sizes[i] * Math.max(leastResidual, Math.abs(residual)));
  }
}

function weighByBiweight(values: Float64Array, fitted: Float64Array, floor: number, weights: Float64Array): void {
  const deviations = values.map((value, i) => Math.abs(value - fitted[i]) / Math.max(floor, fitted[i]));
  // Outliers lie above the line, so the points below it give the noise.
  const below = deviations.filter((_, i) => values[i] <= fitted[i]);
  const cut = Math.max(NARROWEST_CUT, below.length > 0 ? CUT_OFF * percentileOf(below, 50) : 0);
  for (let i = 0; i < values.length; i++) {
    weights[i] = (Math.max(0, 1 - (deviations[i] / cut) ** 2) / Math.max(floor, fitted[i])) ** 2;
  }
}

/** Also writes the fitted values. */
function leastSquares(
  columns: readonly Float64Array[],
  values: Float64Array,
  weights: Float64Array,
  fitted: Float64Array,
): LinearFit | null {
  const inverse = invert(columns.map((a) => columns.map((b) => weightedProduct(a, b, weights))));
  if (!inverse) return null;
  const moments = columns.map((column) => weightedProduct(column, values, weights));
  const coefficients = inverse.map((row) => row.reduce((total, cell, j) => total + cell * moments[j], 0));
  let [squares, points] = [0, 0];
  for (let i = 0; i < values.length; i++) {
    let sum = 0;
    for (let j = 0; j < columns.length; j++) sum += coefficients[j] * columns[j][i];
    fitted[i] = sum;
    squares += weights[i] * (values[i] - sum) ** 2;
    if (weights[i] > 0) points++;
  }
  const variance = points > columns.length ? squares / (points - columns.length) : Infinity;
  return { coefficients, errors: inverse.map((row, j) => Math.sqrt(variance * row[j])) };
}

function weightedProduct(a: Float64Array, b: Float64Array, weights: Float64Array): number {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += weights[i] * a[i] * b[i];
  return total;
}

/** Gauss-Jordan elimination of a symmetric matrix that is positive unless it is singular. */
function invert(matrix: number[][]): number[][] | null {
  const size = matrix.length;
  const rows = matrix.map((row, i) => [...row, ...row.map((_, j) => Number(i === j))]);
  for (let i = 0; i < size; i++) {
    const pivot = rows[i][i];
    if (!(pivot > SINGULAR * matrix[i][i])) return null;
    rows[i] = rows[i].map((cell) => cell / pivot);
    for (let other = 0; other < size; other++) {
      const factor = rows[other][i];
      if (other !== i) rows[other] = rows[other].map((cell, j) => cell - factor * rows[i][j]);
    }
  }
  return rows.map((row) => row.slice(size));
}
