// A PMTiles file of one vector tile, in which the whole world is water.

function varint(value: number): number[] {
  return value < 128 ? [value] : [(value & 127) | 128, ...varint(value >> 7)];
}

/** A Protocol Buffers field that holds bytes. */
function field(number: number, bytes: readonly number[]): number[] {
  return [(number << 3) | 2, ...varint(bytes.length), ...bytes];
}

/** MoveTo the corner, LineTo three times by 4096 in zigzag coding, and ClosePath. */
const SQUARE = [9, 0, 0, 26, 8192, 0, 0, 8192, 8191, 0, 15].flatMap(varint);
const POLYGON = [3 << 3, 3, ...field(4, SQUARE)];
const VERSION_2 = [15 << 3, 2];

export const WATER_TILE = Buffer.from(
  field(3, [...VERSION_2, ...field(1, [...Buffer.from("water")]), ...field(2, POLYGON)]),
);

export function waterWorld(attribution: string): Buffer {
  // One entry: tile 0, once, its length, and its offset plus one.
  const directory = Buffer.from([1, 0, 1, WATER_TILE.length, 1]);
  const metadata = Buffer.from(JSON.stringify({ attribution, vector_layers: [{ id: "water", fields: {} }] }));
  const sections = [directory, metadata, Buffer.alloc(0), WATER_TILE];
  const header = Buffer.alloc(127);
  header.write("PMTiles\x03");
  let offset = header.length;
  for (const [index, { length }] of sections.entries()) {
    header.writeUInt32LE(offset, 8 + 16 * index);
    header.writeUInt32LE(length, 16 + 16 * index);
    offset += length;
  }
  // Clustered, neither directories nor tiles compressed, and of the type MVT.
  header.set([1, 1, 1, 1], 96);
  for (const [index, degrees] of [-180, -85, 180, 85].entries()) header.writeInt32LE(degrees * 1e7, 102 + 4 * index);
  return Buffer.concat([header, ...sections]);
}
