# A model-written home, with model-labelled sentences.
areas:
  - {name: Study, id: study}
  - {name: Balcony, id: balcony}
  - {name: Hallway, id: hallway}
entities:
  - name: Desk Lamp
    id: light.desk_lamp
    area: study
    attributes: {supported_color_modes: [brightness], brightness: 255}
  - {name: Hall Light, id: light.hall_light, area: hallway}
  - name: Study Blinds
    id: cover.study_blinds
    area: study
    attributes:
      device_class: cover.CoverDeviceClass.BLIND
      supported_features: [cover.CoverEntityFeature.OPEN, cover.CoverEntityFeature.CLOSE]
  - name: Drip Line
    id: valve.drip_line
    area: balcony
    attributes:
      device_class: valve.ValveDeviceClass.WATER
      supported_features: [valve.ValveEntityFeature.OPEN, valve.ValveEntityFeature.CLOSE]
  - name: Dusty
    id: vacuum.dusty
    area: hallway
    attributes:
      supported_features:
        - vacuum.VacuumEntityFeature.START
        - vacuum.VacuumEntityFeature.RETURN_HOME
        - vacuum.VacuumEntityFeature.STATE
  - name: Groceries
    id: todo.groceries
    attributes:
      supported_features: [todo.TodoListEntityFeature.CREATE_TODO_ITEM]
