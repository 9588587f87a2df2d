type TypedArray = Uint8Array | Uint16Array | Int32Array | Uint32Array | Float64Array;
type TypedArrayType = new (buffer: SharedArrayBuffer, byteOffset: number, length: number) => TypedArray;

/** Each column starts on a multiple of eight bytes, and there are fewer than 128 of them. */
const SLACK_BYTES = 128 * 8;

/** Some shared memory that columns are copied into, one after another. */
interface SharedBuffer {
  /** A flag that the receiver clears with `release`. */
  inUse: Int32Array;
  add<Values extends TypedArray>(values: Values): Values;
  /** Bytes for the sender to fill. */
  space(bytes: number): Uint8Array;
}

/**
 * Memory in which columns go from one thread to another. It is used again once the receiver has released it,
 * because fresh memory costs a page fault every 4 KiB, and garbage would count toward the peak.
 */
export class SharedBufferPool {
  private readonly buffers: Int32Array<SharedArrayBuffer>[] = [];

  open(bytes: number): SharedBuffer {
    const isFree = (inUse: Int32Array): boolean =>
      Atomics.load(inUse, 0) === 0 && inUse.buffer.byteLength >= bytes + SLACK_BYTES;
    let inUse = this.buffers.find(isFree);
    if (!inUse) {
      inUse = new Int32Array(new SharedArrayBuffer(2 * bytes + SLACK_BYTES), 0, 1);
      this.buffers.push(inUse);
    }
    Atomics.store(inUse, 0, 1);
    const { buffer } = inUse;
    let offset = 8;
    const space = (length: number): Uint8Array<SharedArrayBuffer> => {
      const start = offset;
      offset += 8 * Math.ceil(length / 8);
      return new Uint8Array(buffer, start, length);
    };
    const add = <Values extends TypedArray>(values: Values): Values => {
      const copy = new (values.constructor as TypedArrayType)(
        buffer,
        space(values.byteLength).byteOffset,
        values.length,
      );
      copy.set(values);
      return copy as Values;
    };
    return { inUse, add, space };
  }
}

export function release(inUse: Int32Array): void {
  Atomics.store(inUse, 0, 0);
}
