<parameters><acquisitionSystem><samplingRate>20000</samplingRate></acquisitionSystem></parameters>
