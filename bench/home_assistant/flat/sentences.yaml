tests:
  - sentences: [Switch on the hall light, Lights on in the hallway please]
    expect_changes:
      light.hall_light: {state: "on"}
    ignore_changes:
      light.hall_light: [color_mode]
  - sentences: [Dim the desk lamp to 20%]
    setup:
      light.desk_lamp: {state: "on"}
    expect_changes:
      light.desk_lamp: {attributes: {brightness: 51}}
  - sentences: [Open the study blinds, Raise the blinds in the study]
    expect_changes:
      cover.study_blinds: {state: open}
  - sentences: [Close the drip line, Shut off the water on the balcony]
    setup:
      valve.drip_line: {state: open}
    expect_changes:
      valve.drip_line: {state: closed}
  - sentences: [Start Dusty, Start vacuuming the hallway]
    expect_changes:
      vacuum.dusty: {state: cleaning}
  - sentences: [Return Dusty to its base]
    setup:
      vacuum.dusty: {state: cleaning}
    expect_changes:
      vacuum.dusty: {state: returning}
  - sentences: [Add oat milk to the groceries list]
    expect_changes:
      todo.groceries: {state: "1"}
  - sentences: ["Is the hall light on?"]
