type Column = Uint8Array | Uint16Array | Int32Array | Uint32Array | Float64Array;
type ColumnType = new (buffer: SharedArrayBuffer, byteOffset: number, length: number) => Column;

/** Each column starts on a multiple of eight bytes, and there are fewer than 128 of them. */
const SLACK_BYTES = 128 * 8;

/** Some shared memory that columns are copied into, one after another. */
export interface Parcel {
  receipt: Int32Array;
  add<Values extends Column>(values: Values): Values;
  /** Bytes for the sender to fill. */
  space(bytes: number): Uint8Array;
}

/**
 * Memory in which columns go from one thread to another. It is used again once the receiver has released it,
 * because fresh memory costs a page fault every 4 KiB, and garbage would count toward the peak.
 */
export class Parcels {
  private readonly receipts: Int32Array<SharedArrayBuffer>[] = [];

  open(bytes: number): Parcel {
    const isFree = (receipt: Int32Array): boolean =>
      Atomics.load(receipt, 0) === 0 && receipt.buffer.byteLength >= bytes + SLACK_BYTES;
    let receipt = this.receipts.find(isFree);
    if (!receipt) {
      receipt = new Int32Array(new SharedArrayBuffer(2 * bytes + SLACK_BYTES), 0, 1);
      this.receipts.push(receipt);
    }
    Atomics.store(receipt, 0, 1);
    const { buffer } = receipt;
    let offset = 8;
    const space = (length: number): Uint8Array<SharedArrayBuffer> => {
      const start = offset;
      offset += 8 * Math.ceil(length / 8);
      return new Uint8Array(buffer, start, length);
    };
    const add = <Values extends Column>(values: Values): Values => {
      const copy = new (values.constructor as ColumnType)(buffer, space(values.byteLength).byteOffset, values.length);
      copy.set(values);
      return copy as Values;
    };
    return { receipt, add, space };
  }
}

export function release(receipt: Int32Array): void {
  Atomics.store(receipt, 0, 0);
}
