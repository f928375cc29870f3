# Model-written and model-labelled, with kinds of device and of sentence that the public homes lack.
areas:
  - {name: Study, id: study}
  - {name: Porch, id: porch}
  - {name: Orchard, id: orchard}
  - {name: Snug, id: snug}
entities:
  - {name: Desk Lamp, id: light.desk_lamp, area: study, attributes: {supported_color_modes: [brightness], brightness: 255}}
  - {name: Lantern, id: light.lantern, area: porch}
  - {name: Kettle, id: switch.kettle, area: snug}
  - name: Drip Line
    id: valve.drip_line
    area: orchard
    attributes:
      device_class: valve.ValveDeviceClass.WATER
      supported_features: [valve.ValveEntityFeature.OPEN, valve.ValveEntityFeature.CLOSE, valve.ValveEntityFeature.SET_POSITION]
  - name: Bay Window Drapes
    id: cover.drapes
    area: snug
    attributes:
      device_class: cover.CoverDeviceClass.CURTAIN
      supported_features: [cover.CoverEntityFeature.OPEN, cover.CoverEntityFeature.CLOSE, cover.CoverEntityFeature.SET_POSITION]
  - name: Dusty
    id: vacuum.dusty
    area: snug
    attributes:
      supported_features: [vacuum.VacuumEntityFeature.START, vacuum.VacuumEntityFeature.RETURN_HOME, vacuum.VacuumEntityFeature.STATE]
  - name: Radiator
    id: climate.radiator
    area: study
    state: heat
    attributes: {temperature: 17, supported_features: [climate.ClimateEntityFeature.TARGET_TEMPERATURE]}
  - name: Groceries
    id: todo.groceries
    attributes: {supported_features: [todo.TodoListEntityFeature.CREATE_TODO_ITEM]}
