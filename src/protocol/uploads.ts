// Files that are copied to a terminal's host. A file goes in parts, so nobody holds it whole, a part can be sent again
// after an outage, and a gateway forwards it like any other request.

import * as z from 'zod';
import { UPLOAD_PART_BYTES } from './limits.ts';
import { count } from './schemas.ts';

const id = z.string().min(1).max(64).describe('Names the upload. Choose a new one for each file');

export const uploadPartSchema = z.strictObject({
  id,
  name: z.string().max(1024).describe("The file's name. Only its letters, digits, dots and dashes are kept"),
  size: count.describe('The size of the whole file, in bytes'),
  offset: count.describe('Where in the file this part begins. Send the parts in order'),
  data: z
    .base64()
    .max(4 * Math.ceil(UPLOAD_PART_BYTES / 3))
    .describe('The part in base64, 512 KiB at most before it is encoded'),
});

export const uploadSchema = z.object({
  path: z.string().describe("Where the file is on the terminal's host"),
  text: z.string().describe("The path as it must be pasted for the terminal's program to take the file"),
});

export const uploadedPartSchema = z.object({ upload: uploadSchema.nullable().describe('Null until the last part') });

export const cancelUploadSchema = z.strictObject({ id });

export type UploadPart = z.input<typeof uploadPartSchema>;
export type Upload = z.output<typeof uploadSchema>;
export type UploadedPart = z.output<typeof uploadedPartSchema>;
