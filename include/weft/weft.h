/* Frameweft's public interface. Include this header, and link with `pkg-config frameweft`.
 *
 * Descriptors. Every `Weft...Desc` starts with `struct_size`, which the caller sets to its sizeof.
 *   A field that is zero, or that a later release adds, takes its default.
 * Results. A `Weft...Info` belongs to the library, and later releases may add fields at its end.
 * Failure. A call that returns a WeftStatus sets its `out` pointers to NULL when it fails, and
 *   fills `err` unless that is NULL. Functions that destroy or free accept NULL.
 * Text is UTF-8. */
#ifndef WEFT_WEFT_H
#define WEFT_WEFT_H

#include <weft/batch.h>
#include <weft/capture.h>
#include <weft/change.h>
#include <weft/compute.h>
#include <weft/device.h>
#include <weft/graph.h>
#include <weft/job.h>
#include <weft/kernel.h>
#include <weft/media.h>
#include <weft/module.h>
#include <weft/node.h>
#include <weft/packet.h>
#include <weft/preview.h>
#include <weft/reader.h>
#include <weft/status.h>
#include <weft/task.h>

#endif
