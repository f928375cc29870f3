tests:
  - sentences: [Light up the porch, Mach die Laterne an]
    expect_changes: {light.lantern: {state: "on"}}
    ignore_changes: {light.lantern: [color_mode]}
  - sentences: [Dim the desk lamp to 20%]
    setup: {light.desk_lamp: {state: "on"}}
    expect_changes: {light.desk_lamp: {attributes: {brightness: 51}}}
  - sentences: [Put the kettle on]
    expect_changes: {switch.kettle: {state: "on"}}
  - sentences: [Open the orchard valve, Turn on the drip line]
    expect_changes: {valve.drip_line: {state: open}}
    ignore_changes: {valve.drip_line: [current_position]}
  - sentences: [Shut the drip line]
    setup: {valve.drip_line: {state: open}}
    expect_changes: {valve.drip_line: {state: closed}}
    ignore_changes: {valve.drip_line: [current_position]}
  - sentences: [Close the curtains in the snug]
    setup: {cover.drapes: {state: open}}
    expect_changes: {cover.drapes: {state: closed}}
    ignore_changes: {cover.drapes: [current_position]}
  - sentences: [Set the drapes to 40 percent]
    expect_changes: {cover.drapes: {state: open, attributes: {current_position: 40}}}
  - sentences: [Start Dusty, Run the vacuum]
    expect_changes: {vacuum.dusty: {state: cleaning}}
  - sentences: [Send the vacuum back to its dock]
    setup: {vacuum.dusty: {state: cleaning}}
    expect_changes: {vacuum.dusty: {state: returning}}
  - sentences: [Make it 21 degrees in the study]
    expect_changes: {climate.radiator: {attributes: {temperature: 21}}}
  - sentences: [Add oats to the groceries, Put lentils on my shopping list]
    expect_changes: {todo.groceries: {state: "1"}}
  - sentences: ["Is the lantern on?", "Don't turn on the kettle", "Who wrote Hamlet?"]
