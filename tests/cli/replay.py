"""Replays a capture, and prints what each dispatch has as JSON. It needs the system's Python."""

import json
import sys

import renderdoc as rd


def dispatches(actions, labels):
    for action in actions:
        if action.flags & rd.ActionFlags.Dispatch:
            yield action, labels
        yield from dispatches(action.children, [*labels, action.customName])


def describe(replay, action, labels):
    replay.SetFrameEvent(action.eventId, True)
    names = {resource.resourceId: resource.name for resource in replay.GetResources()}
    state = replay.GetPipelineState()
    shader = state.GetShaderReflection(rd.ShaderStage.Compute)
    bound = [
        resource
        for binding in state.GetReadWriteResources(rd.ShaderStage.Compute)
        for resource in binding.resources
        if resource.resourceId != rd.ResourceId.Null()
    ]
    return {
        "labels": labels,
        "groups": list(action.dispatchDimension),
        "sources": {file.filename: file.contents for file in shader.debugInfo.files},
        "buffers": [
            [names[item.resourceId], replay.GetBufferData(item.resourceId, 0, 0).hex()]
            for item in bound
        ],
    }


def main():
    rd.InitialiseReplay(rd.GlobalEnvironment(), [])
    capture = rd.OpenCaptureFile()
    assert capture.OpenFile(sys.argv[1], "", None) == rd.ResultCode.Succeeded
    result, replay = capture.OpenCapture(rd.ReplayOptions(), None)
    assert result == rd.ResultCode.Succeeded, result
    found = [describe(replay, *item) for item in dispatches(replay.GetRootActions(), [])]
    replay.Shutdown()
    capture.Shutdown()
    rd.ShutdownReplay()
    print(json.dumps(found))


if __name__ == "__main__":
    main()
