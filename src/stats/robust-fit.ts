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

interface LinearFit {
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
  if (!fit) return null;
  const variance = varianceAround(fitted, values, weights, columns.length);
  return { coefficients: fit.coefficients, errors: fit.inverse.map((row, j) => Math.sqrt(variance * row[j])) };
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
  const deviations = new Float64Array(values.length);
  // Outliers lie above the line, so the points below it give the noise.
  const below = new Float64Array(values.length);
  let count = 0;
  for (let i = 0; i < values.length; i++) {
    deviations[i] = Math.abs(values[i] - fitted[i]) / Math.max(floor, fitted[i]);
    if (values[i] <= fitted[i]) below[count++] = deviations[i];
  }
  const cut = Math.max(NARROWEST_CUT, count > 0 ? CUT_OFF * percentileOf(below.subarray(0, count), 50) : 0);
  for (let i = 0; i < values.length; i++) {
    weights[i] = (Math.max(0, 1 - (deviations[i] / cut) ** 2) / Math.max(floor, fitted[i])) ** 2;
  }
}

/** Also writes the fitted values. `inverse` is that of the weighted products of the columns. */
function leastSquares(
  columns: readonly Float64Array[],
  values: Float64Array,
  weights: Float64Array,
  fitted: Float64Array,
): { coefficients: number[]; inverse: number[][] } | null {
  const lower = columns.map((a, i) => columns.slice(0, i + 1).map((b) => weightedProduct(a, b, weights)));
  const inverse = invert(lower.map((row, i) => columns.map((_, j) => (j <= i ? row[j] : lower[j][i]))));
  if (!inverse) return null;
  const moments = columns.map((column) => weightedProduct(column, values, weights));
  const coefficients = inverse.map((row) => row.reduce((total, cell, j) => total + cell * moments[j], 0));
  fitted.fill(0);
  for (let j = 0; j < columns.length; j++) addMultiple(fitted, coefficients[j], columns[j]);
  return { coefficients, inverse };
}

function addMultiple(sums: Float64Array, factor: number, column: Float64Array): void {
  for (let i = 0; i < sums.length; i++) sums[i] += factor * column[i];
}

function varianceAround(fitted: Float64Array, values: Float64Array, weights: Float64Array, unknowns: number): number {
  const residuals = values.slice();
  addMultiple(residuals, -1, fitted);
  const points = weights.filter((weight) => weight > 0).length;
  return points > unknowns ? weightedProduct(residuals, residuals, weights) / (points - unknowns) : Infinity;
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
