# A sketch of Brussels, not a map. Its rings are rounder and its radials straighter than the real ones; residents,
# jobs and gateway weights are our own estimates; the local streets are generated.
name: Brussels

places:
  yser: [4.351, 50.858]
  botanique: [4.366, 50.854]
  madou: [4.37, 50.848]
  arts_loi: [4.369, 50.844]
  namur: [4.364, 50.839]
  louise: [4.359, 50.835]
  hal: [4.345, 50.833]
  midi: [4.339, 50.837]
  anderlecht: [4.336, 50.843]
  ninove: [4.337, 50.848]
  sainctelette: [4.342, 50.855]
  to_antwerp: [4.369, 50.929]
  to_haacht: [4.439, 50.91]
  to_mechelen: [4.468, 50.888]
  to_liege: [4.485, 50.857]
  to_tervuren: [4.482, 50.825]
  to_namur: [4.458, 50.793]
  to_waterloo: [4.411, 50.77]
  to_alsemberg: [4.334, 50.762]
  to_mons: [4.266, 50.781]
  to_halle: [4.234, 50.806]
  to_ninove: [4.219, 50.841]
  to_ghent: [4.239, 50.89]
  to_merchtem: [4.294, 50.921]
  bourse: [4.349, 50.847]
  middle_start: [4.371, 50.877]
  outer_start: [4.379, 50.892]
  r0_start: [4.39, 50.907]

rivers:
  Canal:
    width: 40
    course: [[4.403, 50.924], [4.376, 50.888], [4.358, 50.869], [4.343, 50.859], [4.333, 50.85], [4.329, 50.841],
             [4.313, 50.826], [4.251, 50.79]]

motorways:
  R0:
    course: [r0_start, [4.43, 50.889], [4.46, 50.86], [4.461, 50.823], [4.428, 50.793], [4.375, 50.78],
             [4.321, 50.784], [4.275, 50.802], [4.245, 50.831], [4.244, 50.868], [4.277, 50.898], [4.33, 50.911],
             r0_start]
    interchanges: [Avenue Van Praet, Chaussée de Haecht, Boulevard Léopold III, Chaussée de Louvain,
             Avenue de Tervueren, Boulevard du Triomphe, Avenue Louise, Chaussée d'Alsemberg, Boulevard Industriel,
             Chaussée de Mons, Chaussée de Ninove, Avenue Charles-Quint, Avenue de Jette]

roads:
  Petite Ceinture:
    lanes: 3
    course: [yser, botanique, madou, arts_loi, namur, louise, hal, midi, anderlecht, ninove, sainctelette, yser]
  Moyenne Ceinture:
    lanes: 2
    course: [middle_start, [4.39, 50.867], [4.407, 50.853], [4.409, 50.834], [4.391, 50.818], [4.363, 50.813],
             [4.337, 50.816], [4.315, 50.824], [4.298, 50.838], [4.296, 50.857], [4.314, 50.873], [4.342, 50.878],
             middle_start]
  Outer avenues:
    course: [outer_start, [4.41, 50.878], [4.432, 50.856], [4.432, 50.829], [4.408, 50.807], [4.369, 50.797],
             [4.329, 50.8], [4.295, 50.813], [4.273, 50.835], [4.273, 50.862], [4.297, 50.884], [4.336, 50.894],
             outer_start]
  Boulevard Anspach: {course: [yser, bourse, midi]}
  Rue de la Loi: {course: [ninove, bourse, arts_loi]}
  Avenue Van Praet: {lanes: 2, course: [yser, [4.355, 50.872], [4.361, 50.899], to_antwerp]}
  Chaussée de Haecht: {lanes: 1, course: [botanique, [4.378, 50.867], [4.406, 50.887], to_haacht]}
  Boulevard Léopold III: {lanes: 2, course: [botanique, [4.388, 50.861], [4.426, 50.873], to_mechelen]}
  Chaussée de Louvain: {lanes: 2, course: [madou, [4.394, 50.851], [4.437, 50.854], to_liege]}
  Avenue de Tervueren: {lanes: 2, course: [arts_loi, [4.395, 50.841], [4.436, 50.833], to_tervuren]}
  Boulevard du Triomphe: {lanes: 2, course: [namur, [4.388, 50.83], [4.421, 50.813], to_namur]}
  Avenue Louise: {lanes: 2, course: [louise, [4.374, 50.822], [4.391, 50.797], to_waterloo]}
  Chaussée d'Alsemberg: {lanes: 1, course: [hal, [4.35, 50.819], [4.342, 50.792], to_alsemberg]}
  Boulevard Industriel: {lanes: 2, course: [midi, [4.327, 50.824], [4.299, 50.804], to_mons]}
  Chaussée de Mons: {lanes: 1, course: [anderlecht, [4.316, 50.831], [4.278, 50.819], to_halle]}
  Chaussée de Ninove: {lanes: 1, course: [ninove, [4.31, 50.842], [4.267, 50.842], to_ninove]}
  Avenue Charles-Quint: {lanes: 2, course: [sainctelette, [4.315, 50.858], [4.279, 50.873], to_ghent]}
  Avenue de Jette: {lanes: 1, course: [sainctelette, [4.331, 50.869], [4.314, 50.894], to_merchtem]}

districts:
  Pentagone: {at: [4.353, 50.846], radius: 1250, block: 110, residents: 55000, jobs: 120000, signalled: true}
  Quartier européen: {at: [4.382, 50.842], radius: 900, block: 130, residents: 35000, jobs: 110000, signalled: true}
  Quartier Nord: {at: [4.365, 50.863], radius: 850, block: 130, residents: 40000, jobs: 55000, signalled: true}
  Schaerbeek: {at: [4.385, 50.866], radius: 1150, block: 135, residents: 130000, jobs: 35000}
  Ixelles: {at: [4.373, 50.827], radius: 1100, block: 130, residents: 88000, jobs: 50000}
  Saint-Gilles: {at: [4.344, 50.826], radius: 900, block: 125, residents: 50000, jobs: 35000}
  Cureghem: {at: [4.324, 50.832], radius: 800, block: 135, residents: 40000, jobs: 25000}
  Molenbeek: {at: [4.316, 50.853], radius: 1200, block: 135, residents: 98000, jobs: 28000}
  Koekelberg: {at: [4.318, 50.867], radius: 800, block: 140, residents: 35000, jobs: 10000}
  Laeken: {at: [4.348, 50.88], radius: 1200, block: 160, residents: 62000, jobs: 25000}
  Etterbeek: {at: [4.399, 50.832], radius: 1000, block: 140, residents: 49000, jobs: 20000}
  Evere: {at: [4.414, 50.866], radius: 1150, block: 170, residents: 43000, jobs: 28000}
  Woluwe-Saint-Lambert: {at: [4.427, 50.847], radius: 1200, block: 170, residents: 58000, jobs: 27000}
  Woluwe-Saint-Pierre: {at: [4.431, 50.829], radius: 1050, block: 185, residents: 42000, jobs: 11000}
  Auderghem: {at: [4.414, 50.813], radius: 1000, block: 180, residents: 35000, jobs: 16000}
  Watermael-Boitsfort: {at: [4.393, 50.805], radius: 1000, block: 190, residents: 25000, jobs: 9000}
  Uccle: {at: [4.349, 50.801], radius: 1400, block: 180, residents: 85000, jobs: 28000}
  Forest: {at: [4.323, 50.813], radius: 1000, block: 160, residents: 57000, jobs: 16000}
  Anderlecht: {at: [4.294, 50.832], radius: 1350, block: 165, residents: 85000, jobs: 32000}
  Berchem: {at: [4.285, 50.863], radius: 950, block: 175, residents: 25000, jobs: 7000}
  Ganshoren: {at: [4.294, 50.874], radius: 750, block: 165, residents: 25000, jobs: 4000}
  Jette: {at: [4.316, 50.885], radius: 1050, block: 165, residents: 53000, jobs: 16000}
  Neder-Over-Heembeek: {at: [4.37, 50.897], radius: 900, block: 185, residents: 22000, jobs: 12000}
  Haren: {at: [4.408, 50.888], radius: 800, block: 200, residents: 7000, jobs: 14000}

gateways:
  to_antwerp: 8
  to_haacht: 2
  to_mechelen: 7
  to_liege: 8
  to_tervuren: 2
  to_namur: 7
  to_waterloo: 3
  to_alsemberg: 1.5
  to_mons: 7
  to_halle: 2
  to_ninove: 2
  to_ghent: 8
  to_merchtem: 2
